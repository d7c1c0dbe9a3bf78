# Apache-2.0, by Hugging Face. Source of the hashes: the files as downloaded.
model:
  repository: HuggingFaceTB/SmolLM2-135M-Instruct
  files:
    config.json: 8eb740e8bbe4cff95ea7b4588d17a2432deb16e8075bc5828ff7ba9be94d982a
    tokenizer.json: 9ca9acddb6525a194ec8ac7a87f24fbba7232a9a15ffa1af0c1224fcd888e47c
    tokenizer_config.json: 4ec77d44f62efeb38d7e044a1db318f6a939438425312dfa333b8382dbad98df
    model.safetensors: 5af571cbf074e6d21a03528d2330792e532ca608f24ac70a143f6b369968ab8c

# By Alex Krizhevsky, Vinod Nair and Geoffrey Hinton.
# Source of the size and hash: tensorflow/datasets tensorflow_datasets/url_checksums/cifar10.txt.
cifar10:
  url: https://www.cs.toronto.edu/~kriz/cifar-10-binary.tar.gz
  size_bytes: 170052171
  sha256: c4a38c50a1bc5f3a1c5537f2155ab9d68f9f25eb1ed8d9ddda3db29a59bca1dd
