from midwatch.cli.main import main

main()
