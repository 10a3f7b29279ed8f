from _tensorprep_program import main

main()
