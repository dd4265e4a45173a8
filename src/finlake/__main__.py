from finlake.cli import main

main()
