"""The settings of the Keras guide's MNIST convnet (keras.io/examples/vision/mnist_convnet). Needs tensorflow-cpu.

python keras_example.py FOLDER
"""

import json
import statistics
import sys
import time

import keras
import numpy as np

from idx_files import load

EPOCHS, BATCH = 15, 128
PREDICTING_BATCHES = (32, 256, 1024)  # its default, and larger ones; the quickest counts


def seconds_of(work) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def main() -> None:
    (images, labels), (test_images, test_labels) = (load(sys.argv[1], part) for part in ("train", "t10k"))
    images, test_images = images[..., None], test_images[..., None]
    keras.utils.set_random_seed(0)
    features = inputs = keras.Input(images.shape[1:])
    for channels in (32, 64):
        features = keras.layers.MaxPooling2D()(keras.layers.Conv2D(channels, 3, activation="relu")(features))
    features = keras.layers.Dropout(0.5)(keras.layers.Flatten()(features))
    model = keras.Model(inputs, keras.layers.Dense(10, activation="softmax")(features))
    model.compile(optimizer="adam", loss="sparse_categorical_crossentropy", metrics=["accuracy"])

    training = seconds_of(lambda: model.fit(images, labels, BATCH, EPOCHS, validation_split=0.1, verbose=0))
    accuracy = float(np.mean(model.predict(test_images, verbose=0).argmax(1) == test_labels))
    predicting = min(
        statistics.median(
            seconds_of(lambda batch=batch: model.predict(test_images, batch, verbose=0)) for _ in range(3)
        )
        for batch in PREDICTING_BATCHES
    )
    print(json.dumps({"train_seconds": training, "test_accuracy": accuracy, "predict_seconds": predicting}))


if __name__ == "__main__":
    main()
