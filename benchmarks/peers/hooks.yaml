# The hooks as their projects define them, but run from the benchmark's own environment.
repos:
  - repo: local
    hooks:
      - id: samplesinfo-lint
        name: samplesinfo lint
        entry: samplesinfo lint
        language: system
        files: (?i)(^|/)NsightEclipse\.xml$
        require_serial: true
      - id: check-xml
        name: check xml
        entry: check-xml
        language: system
        files: (?i)(^|/)NsightEclipse\.xml$
      - id: samplesinfo-lint-tree
        name: samplesinfo lint (whole tree)
        entry: samplesinfo lint
        language: system
        always_run: true
        pass_filenames: false
