import keras
import numpy as np
import tensorflow as tf
from keras import layers


@tf.function
def mirrored(x):
    if x.shape[-1] > 1:
        return tf.pad(x, tf.constant([[0, 0], [1, 1], [0, 2], [0, 0]]), "REFLECT")  # place: pad
    return x


keras.utils.set_random_seed(0)
model = keras.Sequential(
    [
        keras.Input((17, 20, 3)),
        layers.Conv2D(4, 3, 2, "same", activation="relu", name="stem"),
        layers.AveragePooling2D(3, 1, "same", name="first"),
        layers.AveragePooling2D(3, 1, "same", name="second"),
        layers.SeparableConv2D(4, 1, name="halves"),
        layers.Resizing(9, 10, name="same"),
        layers.MaxPooling2D(name="down"),
    ],
    name="net",
)
x = np.random.default_rng(0).random((2, 17, 20, 3), "float32")
y = model.predict(x, verbose=0)  # place: predict
tf.nn.fractional_max_pool(y, [1, 1.5, 1.5, 1])  # place: odd
print(mirrored(y).numpy().tolist())
