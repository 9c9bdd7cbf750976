from trialbook.cli import main

main(prog_name="trialbook")
