"""The graph that TensorBoard draws. It makes a box that opens of all nodes whose names share a part before a slash."""

from collections.abc import Sequence

from tensorboard.compat.proto.graph_pb2 import GraphDef

from inkdigit.recipes.layers import Shape
from inkdigit.recipes.recipe import Recipe
from inkdigit.recipes.summary import INPUT, LayerSummary

SCOPE_OF = {"weight": "weights", "bias": "biases"}  # as in the TensorFlow tutorials


def training_graph(recipe: Recipe, image: Shape, layers: Sequence[LayerSummary], frozen: Sequence[str]) -> GraphDef:
    graph = GraphDef()

    def add(name: str, operation: str, inputs: Sequence[str] = (), shape: Shape = (), **facts: object) -> str:
        node = graph.node.add(name=name, op=operation, input=inputs)
        dimensions = node.attr["_output_shapes"].list.shape.add().dim
        for size in shape:
            dimensions.add(size=size)
        for key, fact in facts.items():
            node.attr[key].s = str(fact).encode()
        return name

    outputs, trained = {INPUT: add("input/images", "Placeholder", shape=(-1, *image))}, []
    labels = add("input/labels", "Placeholder", shape=(-1,))
    for layer in layers:
        scope, variables = layer.name.replace(".", "/"), []
        for name, shape in layer.tensors.items():
            *inner, last = name.removeprefix(f"{layer.name}.").split(".")
            place = "/".join([scope, *inner, SCOPE_OF.get(last, last)])
            variables.append(add(f"{place}/values", "Variable", shape=shape))
            add(f"{place}/histogram", "HistogramSummary", variables[-1:])
            trained += variables[-1:] * (name not in frozen)
        inputs, facts = [*map(outputs.__getitem__, layer.inputs), *variables], {"settings": layer.details}
        outputs[layer.name] = add(f"{scope}/{layer.kind}", layer.kind, inputs, (-1, *layer.output), **facts)
    logits = outputs[layers[-1].name] if layers else outputs[INPUT]

    kind = "cross_entropy" if recipe.task == "classify" else f"{recipe.task}_loss"
    loss = add("loss/mean", "Mean", [add(f"loss/{kind}", kind, [logits, labels], (-1,))])
    guesses = add("accuracy/prediction", "ArgMax", [logits], (-1,))
    add("accuracy/mean", "Mean", [add("accuracy/is_right", "Equal", [guesses, labels], (-1,))])
    rate = add("optimiser/learning_rate", "Schedule", schedule=recipe.schedule, rate=recipe.peak_rate)
    gradients = add("optimiser/gradients", "Gradients", [loss])
    add(f"optimiser/{recipe.optimiser}", recipe.optimiser, [gradients, rate, *trained])
    return graph
