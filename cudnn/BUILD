exports_files(["cudnn.api"])
