- id: samplesinfo-lint
  name: samplesinfo lint
  description: Find faults in CUDA sample descriptors (NsightEclipse.xml).
  entry: samplesinfo lint
  language: python
  files: (?i)(^|/)NsightEclipse\.xml$
  # It shares large runs between cores itself, and then prints one summary.
  require_serial: true
