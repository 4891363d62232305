"""The model to be ported: Keras's own MobileNetV2."""

import keras
from checkpoint import stored


def build():
    model = keras.applications.MobileNetV2(weights=None, classifier_activation=None)
    for weight in model.weights:
        weight.assign(stored(weight.path, weight.shape))
    return model
