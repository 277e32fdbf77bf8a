exports_files(["environment.sh"] + glob(["environments/*.txt"]))
