"""As `torch_sizes.py`: from a length of 100 up, an argument follows it."""

import keras
import numpy as np
from keras import layers


class Halving(keras.Layer):
    def build(self, input_shape):
        self.window = input_shape[1] // 2
        self.pool = layers.MaxPooling1D(self.window)
        self.mix = layers.Conv1D(input_shape[-1], 3)

    def call(self, x):
        self.mix(x[:, :10])
        keras.ops.average_pool(x[:, :101], self.window)
        return self.pool(x)


x = {length: np.ones((1, length, 2), "float32") for length in (11, 102, 103, 104)}
Halving()(x[102])
layers.AveragePooling1D(x[103].shape[1])(x[103])
layers.SeparableConv1D(2, x[104].shape[1] // 104)(x[104])
keras.Sequential([keras.Input(x[11].shape[1:]), layers.MaxPooling1D(2)])(x[11])
