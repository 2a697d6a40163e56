- id: samplesinfo-lint
  name: samplesinfo lint
  description: Find faults in CUDA sample descriptors (NsightEclipse.xml).
  entry: samplesinfo lint
  language: python
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2.0"
  files: (?i)(^|/)NsightEclipse\.xml$
  # One process starts quicker than several, and prints one summary.
  require_serial: true

- id: samplesinfo-lint-tree
  name: samplesinfo lint (whole tree)
  description: Lint every descriptor on every commit, as moving a source can break one too.
  entry: samplesinfo lint
  language: python
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2.0"
  always_run: true
  pass_filenames: false

- id: samplesinfo-cmake
  name: samplesinfo cmake
  description: Keep the CMakeLists.txt that samplesinfo generates current.
  entry: samplesinfo cmake
  language: python
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2.0"
  # A source that is deleted changes the file too, and no pattern sees that.
  always_run: true
  pass_filenames: false
