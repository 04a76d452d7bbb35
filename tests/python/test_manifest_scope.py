import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import ndops as nd

X = np.ones(3, "float32")


@pytest.fixture
def chip(tmp_path):
    """A chip whose only kernels are Neg and Slice of float32, the latter with int32 indices."""

    def write(op, inputs):
        def slot(index, name, dtype):
            fixed = {"format": "ND", "paramType": "required", "shape": [-2]}
            return {"name": name, "index": index, "dtype": dtype, **fixed}

        entry = {
            "bin_filename": f"{op}_0",
            "inputs": [slot(i, *pair) for i, pair in enumerate(inputs.items())],
            "outputs": [slot(0, "y", "float32")],
        }
        text = json.dumps({"op_type": op, "op_list": [entry]})
        (tmp_path / f"{op.lower()}_binary.json").write_text(text)

    write("Neg", {"x": "float32"})
    write("Slice", {"x": "float32", "offsets": "int32", "size": "int32"})
    return tmp_path


def test_only_listed_calls_run_inside_the_block(chip):
    with nd.manifests(chip):
        assert nd.neg(X).tolist() == [-1, -1, -1]
        with pytest.raises(nd.NoKernelError, match="int8"):
            nd.neg(X.astype("int8"))
        with pytest.raises(nd.NoKernelError, match="Abs"):
            nd.fuse(lambda x: abs(-x))(X)
        assert repr(nd.frombuffer(b"\x08", "hifloat8", ())) == "Tensor(1.0, dtype=hifloat8)"
        with ThreadPoolExecutor(1) as other:
            assert other.submit(nd.abs, X).result().shape == (3,)
    assert nd.neg(X.astype("int8")).dtype == "int8"


def test_the_dtype_of_index_arrays_counts(chip):
    with nd.manifests(chip / "neg_binary.json", str(chip / "slice_binary.json")):
        assert nd.slice(X, [1], [2]).shape == (2,)
        assert nd.slice(X, np.int32([1]), np.int32([2])).shape == (2,)
        with pytest.raises(nd.NoKernelError, match="int64"):
            nd.slice(X, np.int64([1]), np.int64([2]))


def test_a_path_is_not_cut_at_a_zero_byte(chip):
    with pytest.raises(ValueError, match="null"), nd.manifests(f"{chip}/neg_binary.json\0x"):
        pass


def test_an_exception_ends_the_block(chip):
    with pytest.raises(nd.NoKernelError), nd.manifests(chip):
        nd.abs(X)
    assert nd.abs(X).shape == (3,)


def test_a_missing_manifest_is_named(tmp_path):
    with pytest.raises(OSError, match="absent"), nd.manifests(tmp_path / "absent"):
        pass
