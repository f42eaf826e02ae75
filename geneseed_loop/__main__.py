from geneseed_loop.cli import main

main()
