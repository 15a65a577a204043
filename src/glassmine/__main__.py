from glassmine.cli.app import main

main()
