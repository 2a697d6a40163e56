from samplesinfo.cli import program

raise SystemExit(program())
