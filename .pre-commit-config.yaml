# Local hooks, so that they run the versions that pyproject.toml names.
repos:
  - repo: local
    hooks:
      - id: check
        name: ruff, mypy and import layers
        entry: python3 scripts/dev.py check
        language: system
        types: [python]
        pass_filenames: false
      - id: samplesinfo-lint
        name: samplesinfo lint
        entry: python3 scripts/dev.py run lint
        language: system
        files: (?i)(^|/)NsightEclipse\.xml$
        require_serial: true
