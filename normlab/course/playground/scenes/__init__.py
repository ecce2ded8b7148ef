"""One module per scene, with its computation, plots, controls and challenges."""

from normlab.course.playground.scene import Scene
from normlab.course.playground.scenes import gradient_descent, l1_logistic, neighbors, network, pca

SCENES: dict[str, Scene] = {  # by the name in the URL, which stored links depend on
    "valley": gradient_descent.SCENE,
    "neighbours": neighbors.SCENE,
    "components": pca.SCENE,
    "penalty": l1_logistic.SCENE,
    "network": network.SCENE,
}
