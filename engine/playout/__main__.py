from playout.cli import main

main(prog_name="playout")
