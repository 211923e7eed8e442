"""Writes noise.safetensors: spatial dropout, the one noise layer of this family that PyTorch has."""

from table import layer, ranked, write_family

layer("spatial_dropout")(lambda options, x: ranked("Dropout", x)(options["rate"]))

if __name__ == "__main__":
    write_family("noise")
