from samplesinfo.cli import main

raise SystemExit(main())
