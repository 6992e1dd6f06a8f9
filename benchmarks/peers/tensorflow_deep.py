"""The `deep` and `deep-long` recipes as a TensorFlow graph, run by a session as the tutorials do.

python tensorflow_deep.py FOLDER deep|deep-long STEPS
"""

import json
import sys
import time

import numpy as np
import tensorflow.compat.v1 as tf

from idx_files import load

# dropout, rate, batch
RECIPES = {"deep": (0.5, 1e-3, 50), "deep-long": (0.3, 1e-4, 64)}
VALIDATION = 5_000


def parameters(*shape: int) -> tuple[tf.Variable, tf.Variable]:
    return tf.Variable(tf.truncated_normal(shape, stddev=0.1)), tf.Variable(tf.constant(0.1, shape=shape[-1:]))


def network(images: tf.Tensor, dropout: tf.Tensor) -> tf.Tensor:
    features = images[..., None]
    for inputs, outputs in ((1, 32), (32, 64)):
        filters, bias = parameters(5, 5, inputs, outputs)
        features = tf.nn.max_pool2d(
            tf.nn.relu(tf.nn.bias_add(tf.nn.conv2d(features, filters, 1, "SAME"), bias)), 2, 2, "SAME"
        )
    hidden = tf.nn.relu_layer(tf.reshape(features, (-1, 7 * 7 * 64)), *parameters(7 * 7 * 64, 1024))
    return tf.nn.xw_plus_b(tf.nn.dropout(hidden, rate=dropout), *parameters(1024, 10))


def main() -> None:
    (images, labels), (test_images, test_labels) = (load(sys.argv[1], part) for part in ("train", "t10k"))
    (share, rate, batch), steps = RECIPES[sys.argv[2]], int(sys.argv[3])
    tf.disable_eager_execution()
    tf.set_random_seed(0)
    inputs, truths = tf.placeholder(tf.float32, (None, 28, 28)), tf.placeholder(tf.int64, (None,))
    dropout = tf.placeholder_with_default(0.0, ())
    logits = network(inputs, dropout)
    update = tf.train.AdamOptimizer(rate).minimize(tf.losses.sparse_softmax_cross_entropy(truths, logits))
    rng, rows = np.random.default_rng(0), np.arange(VALIDATION, len(images))
    order = np.concatenate([rng.permutation(rows) for _ in range(steps * batch // len(rows) + 1)])
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        started = time.perf_counter()
        for chosen in order[: steps * batch].reshape(steps, batch):
            session.run(update, {inputs: images[chosen], truths: labels[chosen], dropout: share})
        seconds = time.perf_counter() - started
        guesses = np.concatenate([session.run(logits, {inputs: part}).argmax(1) for part in np.split(test_images, 20)])
    print(json.dumps({"train_seconds": seconds, "test_accuracy": float(np.mean(guesses == test_labels))}))


if __name__ == "__main__":
    main()
