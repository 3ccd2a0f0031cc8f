from jarvis.cli.entry import main

main()
