"""Read speech with torchaudio, and transcribe it with transformers. Usage: whisper_transformers.py MODEL"""

import sys

import speech
import torchaudio
from transformers import WhisperForConditionalGeneration, WhisperProcessor

processor = WhisperProcessor.from_pretrained(sys.argv[1])
model = WhisperForConditionalGeneration.from_pretrained(sys.argv[1]).to(speech.DEVICE)
wanted_rate = processor.feature_extractor.sampling_rate

recordings, heard = speech.recordings(), []
for path in recordings:
    sound, rate = torchaudio.load(str(path))
    sound = torchaudio.functional.resample(sound.mean(0), rate, wanted_rate)
    features = processor(sound.numpy(), sampling_rate=wanted_rate, return_tensors="pt").input_features
    tokens = model.generate(features.to(speech.DEVICE), language="en", task="transcribe", max_new_tokens=60)
    heard += processor.batch_decode(tokens, skip_special_tokens=True)
speech.judge(list(recordings.values()), heard)
