"""One STFT, one onset measure and one GCC-PHAT, which all stages share."""
