"""A small U-Net in Keras. As a program, it runs once and saves its weights."""

import keras
import numpy as np
from keras import layers


def build():
    keras.utils.set_random_seed(0)
    image = keras.Input((None, None, 3))
    top = layers.Conv2D(4, 3, padding="same", activation="relu", bias_initializer="normal", name="down1")(image)
    x = layers.MaxPooling2D(name="pool")(top)
    middle = layers.SeparableConv2D(6, 3, padding="same", name="down2")(x)
    x = layers.Conv2D(8, 3, 2, "same", name="bottom")(middle)
    x = layers.Concatenate()([layers.UpSampling2D(interpolation="bicubic", name="up2")(x), middle])
    x = layers.Conv2D(4, 3, padding="same", name="merge")(x)
    x = layers.Concatenate()([layers.UpSampling2D(interpolation="bilinear", name="up1")(x), top])
    return keras.Model(image, layers.Conv2D(2, 1, name="head")(x), name="unet")


if __name__ == "__main__":
    net = build()
    net(keras.ops.ones((1, 16, 24, 3)))
    each = ((layer, *weight) for layer in net.layers for weight in enumerate(layer.get_weights()))
    np.savez("weights.npz", **{f"{layer.name}{place}": array for layer, place, array in each})
