from eyeseg.cli import main

main()
