exports_files(["cudart.api"])
