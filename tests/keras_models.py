"""Keras code, with the trainable parameters and the first output's shape that Keras gives."""

IMPORTS = """
import keras
from keras import Input, Model, Sequential, layers, ops
from keras.layers import *
"""


def chain(shape, *layers):
    return f"model = Sequential([Input({shape}), {', '.join(layers)}])"


UNET = """
def down(x, filters):
    x = Conv2D(filters, 3, padding="same", kernel_initializer="he_normal")(x)
    return Activation("relu")(BatchNormalization()(x))

def unet(size):
    inputs = x = Input(size + (3,))
    skips = []
    for filters in (4, 8):
        skips.append(down(x, filters))
        x = MaxPooling2D()(skips[-1])
    for skip in reversed(skips):
        x = Conv2DTranspose(skip.shape[-1], 2, strides=2)(x)
        x = down(concatenate([x, skip]), skip.shape[-1])
    return Model(inputs, Conv2D(2, 1, activation="softmax")(x))

model = unet((16, 20))
"""
SUBCLASSED = """
class Scale(layers.Layer):
    def build(self, input_shape):
        self.gamma = self.add_weight(shape=(input_shape[-1],), initializer="ones")

    def call(self, x):
        return x * self.gamma

class Block(layers.Layer):
    def __init__(self, filters, **kwargs):
        super().__init__(**kwargs)
        self.convs = [Conv2D(filters, 3, padding="same") for _ in range(2)]
        self.norm, self.scale = BatchNormalization(), Scale()

    def call(self, x, training=False):
        y = x
        for conv in self.convs:
            y = ops.relu(conv(y))
        return x + self.scale(self.norm(y, training=training))

class Net(Model):
    def __init__(self):
        super().__init__()
        self.stem = Conv2D(4, 3, strides=2)
        self.blocks = Sequential([Block(4), Block(4)])
        self.head = Dense(5)

    def call(self, x):
        return self.head(ops.mean(self.blocks(self.stem(x)), axis=(1, 2)))

model = Net()
"""
GATE = """
image = Input((8, 8, 6))
x = SeparableConv2D(8, 3, depth_multiplier=2)(image)
gate = Dense(8, activation="sigmoid")(GlobalAveragePooling2D()(x))
model = Model(image, DepthwiseConv2D(3, strides=2)(multiply([x, gate])))
"""
SHARED = """
tower = Sequential([Conv2D(4, 3), Flatten(), Dense(6)])
a, b, extra = Input((6, 6, 1)), Input((6, 6, 1)), Input((3,))
joined = Concatenate()([ops.abs(tower(a) - tower(b)), extra])
model = Model([extra, a, b], [Dense(1)(joined), Dense(2)(joined)])
"""
FROZEN = """
given = Input((9, 9, 2))
base = Model(given, Conv2D(4, 3, name="last")(BatchNormalization()(given)), name="base")
base.trainable = False
base.get_layer("last").trainable = True
model = Sequential([Input((9, 9, 2)), base, Conv2D(2, 1, trainable=False), Conv2D(3, 2)])
"""
TRANSFORMER = """
image = Input((8, 8, 3))
x = Dense(6)(ops.image.extract_patches(image, 4))
x = Reshape((-1, 6))(x)
y = LayerNormalization()(x)
x = Add()([x, MultiHeadAttention(2, 5, value_dim=3)(y, y)])
model = Model(image, Dense(3)(x[:, 0]))
"""
SHUFFLE = """
def shuffle(x):
    _, h, w, c = x.shape
    x = ops.transpose(ops.reshape(x, (-1, h, w, 2, c // 2)), (0, 1, 2, 4, 3))
    return ops.reshape(x, (-1, h, w, c))

image = Input((7, 7, 8))
left, right = ops.split(image, 2, axis=-1)
right = Conv2D(4, 3)(ops.pad(right, ((0, 0), (1, 1), (1, 1), (0, 0)), mode="reflect"))
x = Lambda(shuffle)(ops.concatenate([left, right], axis=-1))
model = Model(image, Conv2D(2, 3)(ops.image.resize(x, (10, 12))))
"""
OWN_CONV = """
class Centred(Conv2D):
    def call(self, x):
        return super().call(x - 0.5)

model = Sequential([Input((6, 6, 2)), Centred(3, 3), Centred(1, 2, use_bias=False)])
"""
STATES = """
source, target = Input((5, 3)), Input((4, 2))
_, h, c = LSTM(6, return_state=True)(source)
model = Model([source, target], LSTM(6, return_sequences=True)(target, initial_state=[h, c]))
"""

MODELS = {
    "unet": (UNET, 2314, (16, 20, 2)),
    "subclassed": (SUBCLASSED + "model(ops.zeros((1, 11, 11, 3)))", 753, (5,)),
    "gate": (GATE, 364, (2, 2, 8)),
    "shared": (SHARED, 460, (1,)),
    "frozen": (FROZEN, 103, (6, 6, 3)),
    "transformer": (TRANSFORMER, 551, (3,)),
    "shuffle": (SHUFFLE, 294, (8, 10, 2)),
    "own conv": (OWN_CONV, 69, (3, 3, 1)),
    "states": (STATES, 456, (4, 6)),
    "causal": (
        chain(
            (20, 2),
            "Conv1D(4, 3, padding='causal', dilation_rate=2)",
            "Cropping1D((1, 2))",
            "UpSampling1D(3)",
        ),
        28,
        (51, 4),
    ),
    "volume": (
        chain(
            (6, 7, 8, 2),
            "Conv3D(4, 2, groups=2)",
            "ZeroPadding3D()",
            "AveragePooling3D(2, padding='same')",
        ),
        36,
        (4, 4, 5, 4),
    ),
    "channels first": (
        chain(
            (3, 9, 8),
            "Conv2D(4, 3, data_format='channels_first')",
            "BatchNormalization(axis=1)",
            "MaxPool2D(data_format='channels_first')",
        ),
        120,
        (4, 3, 3),
    ),
    "norms": (
        chain(
            (4, 4, 6),
            "GroupNormalization(3)",
            "LayerNormalization((1, 2), center=False)",
            "PReLU(shared_axes=[1])",
        ),
        52,
        (4, 4, 6),
    ),
    "activation layer": (
        chain((5, 5, 1), "Conv2D(2, 3, activation=LeakyReLU())", "Dense(4, activation='softmax')"),
        32,
        (3, 3, 4),
    ),
    "images": (
        chain(
            (9, 9, 3),
            "Rescaling(0.5)",
            "RandomRotation(0.1)",
            "Resizing(12, 14)",
            "CenterCrop(7, 8)",
            "Permute((2, 1, 3))",
        ),
        0,
        (8, 7, 3),
    ),
    "flat": (
        chain(
            (10,),
            "Dense(32)",
            "Reshape((2, 2, 8))",
            "Conv2DTranspose(2, 3, 2, 'same')",
            "UpSampling2D(interpolation='bilinear')",
        ),
        498,
        (8, 8, 2),
    ),
    "text": (
        chain(
            (7,),
            "Embedding(50, 4)",
            "Conv1D(5, 3)",
            "Bidirectional(GRU(3, return_sequences=True))",
            "SimpleRNN(2)",
            "RepeatVector(3)",
        ),
        463,
        (3, 2),
    ),
    "video": (
        chain((3, 8, 8, 1), "TimeDistributed(Conv2D(2, 3)), ConvLSTM2D(3, 3)"),
        572,
        (4, 4, 3),
    ),
}
