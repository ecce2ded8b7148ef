"""The algorithms that the lessons and experiments study, written in numpy to be read.

Optimization    gradient_descent, optimizers, least_squares, loss_surface
Regularization  regularization
Distances       neighbors, pca
Networks        activations, layers, network, training, minibatch, zigzag, floating_point
Time series     forecasting, random_walks

Pages run these modules in the browser, on Python 3.14 with no library but numpy.
"""
