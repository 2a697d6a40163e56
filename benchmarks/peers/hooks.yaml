# Both hooks as their projects define them, but run from the benchmark's own environment.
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
