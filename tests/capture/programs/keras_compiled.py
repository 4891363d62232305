"""Trains a model under XLA, pads in a `tf.data` pipeline, and saves and loads the model both ways."""

import sys

import keras
import tensorflow as tf
from keras import layers


class Net(keras.Model):
    def __init__(self, **settings):
        super().__init__(**settings)
        self.stem, self.pool = layers.Conv2D(4, 3, 2, name="stem"), layers.MaxPooling2D(3, 2, name="pool")

    def call(self, x):
        return tf.nn.avg_pool2d(self.pool(self.stem(x)), 2, 1, "SAME")


keras.utils.set_random_seed(0)
images = tf.data.Dataset.from_tensor_slices(tf.random.uniform((4, 10, 13, 3)))
batches = images.map(lambda x: (tf.pad(x, [[1, 1], [0, 0], [0, 0]]), tf.zeros((2, 2, 4)))).batch(2, drop_remainder=True)
net = Net(name="net")
net.compile("sgd", "mse", jit_compile=True)
print(net.fit(batches, verbose=0, shuffle=False).history)
x = tf.ones((2, 12, 13, 3))
net.save(f"{sys.argv[1]}/net.keras")
print(keras.saving.load_model(f"{sys.argv[1]}/net.keras", {"Net": Net})(x).numpy().tolist())
net.export(f"{sys.argv[1]}/saved", verbose=False)
saved = tf.saved_model.load(f"{sys.argv[1]}/saved")
print(saved.serve(x).numpy().tolist())
