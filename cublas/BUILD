exports_files(["cublas.api"])
