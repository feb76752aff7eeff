from creditml.cli import main

main(prog_name="creditml")
