from gatepost.surfaces.cli import main

main()
