"""Sweeps with a known content, written as each format's users write them."""

import base64
import io
import json
import zipfile
import zlib
from dataclasses import dataclass

import h5py
import numpy as np
import pandas as pd
import yaml
from scipy.io import netcdf_file, savemat


@dataclass
class Sweep:
    delta: np.ndarray
    """(points,) in the order taken."""
    shots: np.ndarray
    """(points, shots, sites) bits."""

    @classmethod
    def random(cls, seed=0, delta=(-1.5, 0.25, 2.0), shots=30, sites=7):
        density = np.linspace(0.7, 0.3, sites)
        bits = np.random.default_rng(seed).random((len(delta), shots, sites)) < density
        bits[:, 0, 0] = 0
        return cls(np.array(delta), bits.astype(np.uint8))

    @property
    def rows(self):
        return self.shots.reshape(-1, self.shots.shape[-1])

    @property
    def column(self):
        return np.repeat(self.delta, self.shots.shape[1])

    @property
    def strings(self):
        return ["".join(map(str, row)) for row in self.rows]

    @property
    def frame(self):
        return pd.DataFrame(self.rows).add_prefix("s").assign(delta=self.column)

    def points(self):
        return zip(self.delta.tolist(), self.shots, strict=True)

    def check(self, data, ordered=True):
        assert data.theta.tolist() == np.unique(self.delta)[:, None].tolist()
        arrange = (lambda rows: rows) if ordered else sorted
        for point, (delta,) in enumerate(data.theta):
            rows = slice(*data.offsets[point : point + 2])
            ours = np.repeat(data.channel().numbers(rows), data.weights(rows=rows), axis=0)
            assert arrange(ours.tolist()) == arrange(self.rows[self.column == delta].tolist())


def counts_of(shots):
    rows, counts = np.unique(shots, axis=0, return_counts=True)
    return {"".join(map(str, row)): int(count) for row, count in zip(rows, counts, strict=True)}


def hdf5(path, matlab=False, **arrays):
    with h5py.File(path, "w", userblock_size=512 if matlab else 0) as file:
        for name, array in arrays.items():
            file[name] = np.atleast_2d(array).T if matlab else array
    if matlab:
        with path.open("r+b") as file:
            file.write(b"MATLAB 7.3 MAT-file")


def hdf5_groups(folder, sweep):
    with h5py.File(folder / "a.h5", "w") as file:
        for index, (delta, shots) in enumerate(sweep.points()):
            file[f"run{index}/shots"] = shots
            file[f"run{index}"].attrs.update(delta=delta, seed=index, omega=1.0)


def named_files(folder, sweep, name="delta={}.txt", **options):
    for delta, shots in sweep.points():
        path = folder / name.format(delta)
        path.parent.mkdir(exist_ok=True)
        np.savetxt(path, shots, **options)


def zipped(folder, sweep):
    with zipfile.ZipFile(folder / "a.zip", "w") as archive:
        archive.writestr("__MACOSX/._x", b"\0")
        archive.writestr("sweep/README", "Taken on Monday.")
        for delta, shots in sweep.points():
            archive.writestr(f"sweep/δ={delta}.csv", pd.DataFrame(shots).to_csv(index=False))


def side_table(folder, sweep):
    names = [f"run_{99 - index}.npy" for index in range(len(sweep.delta))]
    for name, shots in zip(names, sweep.shots, strict=True):
        np.save(folder / name, shots)
    pd.DataFrame({"File": names, "delta": sweep.delta}).to_csv(folder / "log.csv", index=False)


def bloqade_task(pre, post, sites, mapping=None, **metadata):
    shots = [
        {"shot_status": "Completed", "pre_sequence": a, "post_sequence": b}
        for a, b in zip(np.asarray(pre).tolist(), np.asarray(post).tolist(), strict=True)
    ]
    return {
        "task_id": "secret-task",
        "task_ir": {"lattice": {"sites": (np.array(sites) * 1e-6).tolist()}},
        "metadata": metadata,
        "parallel_decoder": mapping and {"mapping": mapping, "locations_per_cluster": 99},
        "task_result_ir": {"task_status": "Completed", "shot_outputs": shots},
    }


def bloqade(path, tasks):
    wrapped = [[index, {"bloqade.task.quera.QuEraTask": task}] for index, task in enumerate(tasks)]
    path.write_text(json.dumps({"bloqade.task.batch.RemoteBatch": {"tasks": wrapped}}))


def bloqade_sweep(folder, sweep):
    sites = [(5 * site, 0) for site in range(sweep.rows.shape[1])]
    tasks = [
        bloqade_task(np.ones_like(shots), 1 - shots, sites, delta=str(delta), omega=15)
        for delta, shots in sweep.points()
    ]
    bloqade(folder / "a.json", tasks)


def dump(path, value):
    path.write_text(json.dumps(value))


def repeated_files(folder, sweep, spell=str):
    for index, (delta, shots) in enumerate(sweep.points()):
        np.savetxt(folder / f"delta_{spell(delta)}_run{index}.txt", shots, fmt="%d")


def netcdf(path, dimensions, **variables):
    """Each variable is (dimensions, values) or (dimensions, values, attributes)."""
    with netcdf_file(path, "w") as file:
        for name, length in dimensions.items():
            file.createDimension(name, length)
        for name, (along, values, *attributes) in variables.items():
            variable = file.createVariable(name, "d", along)
            variable[:] = values
            for key, value in dict(*attributes).items():
                setattr(variable, key, value)


def netcdf_grid(folder, sweep):
    dimensions = dict(zip(("shot", "site", "delta"), np.roll(sweep.shots.shape, -1), strict=True))
    shots = tuple(dimensions), np.moveaxis(sweep.shots, 0, -1)
    netcdf(folder / "a.nc", dimensions, n=shots, delta=(["delta"], sweep.delta))


def labscript(folder, sweep):
    for number, (delta, shot) in enumerate(zip(sweep.column, sweep.rows, strict=True)):
        with h5py.File(folder / f"2026-01-04_0003_scan_{number:03}.h5", "w") as file:
            file.attrs["run number"] = number
            file.create_group("globals").attrs.update(delta=delta, omega=2.0)
            file.create_group("globals/main/units").attrs["delta"] = "MHz"
            file["images/top/atoms/frame"] = np.ones((8, 8), np.uint16)
            file["results/tweezers/occupation"] = shot
            file["results/tweezers/photons"] = 40 + 300 * shot.astype(int)


def qiskit_pub(shots, **metadata):
    """As `RuntimeEncoder` writes (..., shots, qubits) bits."""
    padding = [(0, 0)] * (shots.ndim - 1) + [(-shots.shape[-1] % 8, 0)]
    np.save(buffer := io.BytesIO(), np.packbits(np.pad(shots[..., ::-1], padding), axis=-1))
    array = {"__value__": base64.b64encode(zlib.compress(buffer.getvalue())).decode()}
    bits = {"__type__": "BitArray", "__value__": {"array": array, "num_bits": shots.shape[-1]}}
    data = {"__type__": "DataBin", "__value__": {"field_names": ["c"], "fields": {"c": bits}}}
    value = {"data": data, "metadata": {"circuit_metadata": metadata}}
    return {"__type__": "SamplerPubResult", "__value__": value}


def qiskit_result(pubs):
    return {"__type__": "PrimitiveResult", "__value__": {"pub_results": pubs}}


def cirq_result(delta, shots):
    digits = np.packbits(shots).tobytes().hex()
    record = {"packed_digits": digits, "binary": True, "shape": shots[:, None].shape}
    bound = {"param_dict": [["delta", delta]]}
    return {"cirq_type": "ResultDict", "params": bound, "records": {"m": record}}


def matlab_cells(folder, sweep):
    savemat(
        folder / "a.mat", {"x": np.fromiter(sweep.shots, object), "delta": sweep.delta, "e": []}
    )


ORDERED = {
    "netcdf": netcdf_grid,
    "labscript": labscript,
    "matlab cells": matlab_cells,
    "cirq": lambda f, s: dump(f / "a.json", [cirq_result(*point) for point in s.points()]),
    "qiskit": lambda f, s: dump(
        f / "a.json", qiskit_result([qiskit_pub(x, delta=d) for d, x in s.points()])
    ),
    "repeats": repeated_files,
    "lettered signs": lambda f, s: repeated_files(
        f, s, lambda d: f"{d:.4f}".replace("-", "m").replace(".", "p")
    ),
    "grid": lambda f, s: np.savez(f / "a.npz", snapshots=s.shots, delta=s.delta),
    "list": lambda f, s: np.savez_compressed(f / "a.npz", snapshots=s.rows, delta=s.column),
    "keys": lambda f, s: np.savez(f / "a.npz", **{f"delta={d}": x for d, x in s.points()}),
    "npy": lambda f, s: (np.save(f / "snapshots.npy", s.shots), np.save(f / "delta.npy", s.delta)),
    "hdf5": lambda f, s: hdf5(f / "a.h5", snapshots=s.shots, delta=s.delta),
    "hdf5 groups": hdf5_groups,
    "matlab": lambda f, s: savemat(f / "a.mat", {"run": {"x": s.shots * 1.0, "delta": s.delta}}),
    "matlab 7.3": lambda f, s: hdf5(f / "a.mat", matlab=True, snapshots=s.shots, delta=s.delta),
    "matlab structs": lambda f, s: savemat(
        f / "a.mat", {"scan": np.array(list(s.points()), [("delta", "O"), ("shots", "O")])}
    ),
    "npy table": lambda f, s: np.save(f / "a.npy", np.c_[s.column, s.rows]),
    "hdf5 strings": lambda f, s: hdf5(f / "a.h5", bitstrings=s.strings, delta=s.column),
    "hdf5 table": lambda f, s: hdf5(f / "a.h5", table=s.frame.to_records(index=False)),
    "gzip": lambda f, s: s.frame.to_csv(f / "a.csv.gz"),
    "json frame": lambda f, s: s.frame.to_json(f / "a.json", orient="records"),
    "csv": lambda f, s: s.frame.to_csv(f / "a.csv"),
    "german": lambda f, s: s.frame.to_csv(f / "a.csv", sep=";", decimal=",", index=False),
    "utf-16": lambda f, s: s.frame.to_csv(f / "a.txt", sep="\t", encoding="utf-16", index=False),
    "savetxt": lambda f, s: np.savetxt(f / "a.csv", np.c_[s.column, s.rows]),
    "strings": lambda f, s: s.frame[["delta"]].assign(shot=s.strings).to_csv(f / "a.csv"),
    "xlsx": lambda f, s: s.frame.to_excel(f / "a.xlsx", startrow=2, startcol=1, index=False),
    "parquet": lambda f, s: s.frame.to_parquet(f / "a.parquet"),
    "lists": lambda f, s: s.frame[["delta"]].assign(x=list(s.rows)).to_parquet(f / "a.parquet"),
    "json rows": lambda f, s: (
        s.frame[["delta"]]
        .assign(bits=s.strings)
        .to_json(f / "a.jsonl", orient="records", lines=True)
    ),
    "json arrays": lambda f, s: dump(
        f / "a.json", {"delta": s.delta.tolist(), "snapshots": s.shots.tolist()}
    ),
    "names": named_files,
    "folders": lambda f, s: named_files(f, s, "delta_{}/shots.dat", fmt="%d", delimiter=""),
    "zip": zipped,
    "side table": side_table,
    "bloqade": bloqade_sweep,
}

COUNTED = {
    "yaml": lambda f, s: (f / "a.yaml").write_text(
        yaml.safe_dump([{"delta": d, "counts": counts_of(x)} for d, x in s.points()])
    ),
    "counts by key": lambda f, s: dump(f / "a.json", {d: counts_of(x) for d, x in s.points()}),
    "counts in a list": lambda f, s: dump(
        f / "a.json", [{"delta": d, "shots": len(x), "counts": counts_of(x)} for d, x in s.points()]
    ),
    "count column": lambda f, s: s.frame.value_counts().to_csv(f / "a.csv"),
    "bare counts": lambda f, s: (f / "a.txt").write_text(
        "".join(f"{d} {k} {n:.1f}\n" for d, x in s.points() for k, n in counts_of(x).items())
    ),
}
