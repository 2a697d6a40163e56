from samplesinfo.cli.main import program

raise SystemExit(program())
