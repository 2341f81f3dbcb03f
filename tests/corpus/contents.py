"""What the corpus consists of."""

NATIVE = [
    "gravity",
    "seismic_wave",
    "lattice_boltzmann",
    "breadth_first_search",
    "ray_marching",
    "video_pipeline",
    "sequence_alignment",
]
# Each function of these modules in programs/ gives one that runs a step.
MODULES = {
    "torch_language": ["gpt2_sampling", "bert_embedding", "t5_training", "whisper_encoder", "mistral_decoding"],
    "cupy_programs": ["conjugate_gradient", "k_means", "spectral_flow", "image_filters", "sort_and_join"],
    "jax_programs": ["transformer_training", "shallow_water", "soft_spheres", "langevin_sampling", "particle_filter"],
    "triton_programs": ["causal_attention", "quantized_layers"],
    "torch_vision": ["vit", "convnext", "mobilenet", "swin", "denoising_unet"],
    "torch_others": [
        "recommender_training",
        "graph_network_training",
        "lstm_in_graph",
        "mixture_of_experts",
        "spectrograms",
        "vector_search",
        "neural_ode",
    ],
}

# Single kernels at many sizes, for the model to learn from.
NATIVE_PROBES = ["first_native_probes", "second_native_probes"]
MODULES["probes"] = ["elementwise_probes", "reduction_probes", "product_probes"]

MODULE_OF = {name: module for module, names in MODULES.items() for name in names}
EXECUTABLE_OF = dict.fromkeys(NATIVE, "corpus-native") | dict.fromkeys(NATIVE_PROBES, "corpus-probes")

PARTITIONS = ["16/packed", "32/packed", "40/spread", "66/spread", "66/packed", "96/packed", "all"]

HOST_IN_LOOP = ["gromacs", "gpt2_sampling", "conjugate_gradient"]
LIVE_PARTITIONS = ["all", "50%", "32"]

PAIRS = [
    ("gravity@gpc:0-3", "quantized_layers@gpc:4-7"),
    ("shallow_water@gpc:0-3", "quantized_layers@gpc:4-7"),
    ("bert_embedding@gpc:0-3", "seismic_wave@gpc:4-7"),
    ("vit@all", "lattice_boltzmann@all"),
    ("spectral_flow@gpc:0-3", "lattice_boltzmann@gpc:4-7"),
    ("ray_marching@all", "seismic_wave@all"),
    ("mobilenet@gpc:0-2", "seismic_wave@gpc:3-7"),
    ("k_means@gpc:0-3", "lattice_boltzmann@gpc:4-7"),
]


def folder_of(name):
    return "probes" if name.endswith("_probes") else "programs"
