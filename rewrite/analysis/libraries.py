"""What is known of the packages that MindSpore programs use beside it."""

ARRAY_LIBRARIES = frozenset(
    "numpy cv2 scipy pandas torch torchvision torchaudio PIL sklearn skimage tensorflow paddle jax h5py imageio "
    "librosa soundfile nibabel SimpleITK onnxruntime".split()
)
"""Their values have methods of the same names as a Tensor's."""

WITHOUT_TENSORS = ARRAY_LIBRARIES | frozenset(
    "argparse ast base64 codecs configparser csv datetime glob gzip io json logging lxml math matplotlib os pathlib "
    "pycocotools re shutil string struct subprocess sys tarfile time unicodedata xml yaml zipfile".split()
)
"""Whatever they are given, they give no Tensor."""

HAND_BACK = frozenset("builtins collections copy easydict functools itertools operator random tqdm types".split())
"""They give a Tensor only if they are given one."""

KNOWN_LIBRARIES = WITHOUT_TENSORS | HAND_BACK
