"""The filters that `list` and `edit` share."""

from argparse import Namespace

from samplesinfo.patterns import split_assignment
from samplesinfo.query import Test, matching


def filter_of(arguments: Namespace) -> Test:
    return matching(
        arch=arguments.arch,
        lacks_arch=arguments.lacks_arch,
        api=arguments.api,
        library=arguments.library,
        dependency=arguments.dependency,
        keyword=arguments.keyword,
        platform=arguments.platform,
        fields=map(split_assignment, arguments.where),
    )
