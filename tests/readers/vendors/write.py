"""Write the files in this folder with the vendors' own packages.

    pip install phasescope qiskit qiskit-ibm-runtime pennylane pulser amazon-braket-sdk pytket
    pip install cirq-core dimod xarray netCDF4 h5netcdf hdf5storage
    python write.py [VENDOR...]

Each result is also given to `phasescope.load` as an object, which must read like its file.

Every state is lopsided, so that a reversed order or a flipped bit shows. Qubits are in
|1⟩|1⟩|0⟩|+⟩|0⟩. Of three atoms, only the first is always excited.
"""

import json
import sys
from pathlib import Path

import numpy as np

import phasescope as ps

HERE = Path(__file__).parent
SHOTS = 40


def dump(name, value, **options):
    (HERE / name).write_text(json.dumps(value, **options) + "\n")


def check(result, name):
    assert ps.load(result).checksum == ps.load(HERE / name).checksum, name


def lopsided(*leading):
    """(*leading, SHOTS, 5) bits of the qubits' state."""
    shots = np.zeros((*leading, SHOTS, 5), np.int8)
    shots[..., :2], shots[..., ::2, 3] = 1, 1
    return shots


def qiskit():
    from qiskit import ClassicalRegister, QuantumCircuit, QuantumRegister
    from qiskit.circuit import Parameter
    from qiskit.primitives import StatevectorSampler
    from qiskit.providers.basic_provider import BasicSimulator
    from qiskit_ibm_runtime import RuntimeEncoder

    circuits = []
    for field in (0.5, 1.5):
        registers = QuantumRegister(5), ClassicalRegister(2, "z"), ClassicalRegister(3, "a")
        circuit = QuantumCircuit(*registers, name="lopsided", metadata={"h": field})
        circuit.x([0, 1])
        circuit.h(3)
        circuit.measure(range(5), range(5))
        circuits.append(circuit)
    result = BasicSimulator().run(circuits, shots=SHOTS, seed_simulator=0).result()
    dump("qiskit-result.json", result.to_dict(), default=str)
    dump("qiskit-counts.json", result.get_counts(0))
    sampled = StatevectorSampler(seed=0).run(circuits, shots=SHOTS).result()
    dump("qiskit-runtime.json", sampled, cls=RuntimeEncoder)
    check(result, "qiskit-result.json")
    check(result.get_counts(0), "qiskit-counts.json")
    check(sampled, "qiskit-runtime.json")

    bases = [circuit.copy() for circuit in circuits for _ in "XZ"]
    for circuit, letter in zip(bases, "XZXZ", strict=True):
        circuit.metadata = circuit.metadata | {"basis": f"YYYY{letter}"}
    sampled = StatevectorSampler(seed=0).run(bases, shots=SHOTS).result()
    dump("bases-qiskit.json", sampled, cls=RuntimeEncoder, sort_keys=True)

    # Qubit 0 is flipped where a = π, and qubit 1 where b = π.
    swept = QuantumCircuit(3)
    swept.rx(Parameter("a"), 0)
    swept.rx(Parameter("b"), 1)
    swept.measure_all()
    values = np.pi * np.stack(np.meshgrid([0, 1], [0, 1, 2], indexing="ij"), axis=-1)
    sampled = StatevectorSampler(seed=0).run([(swept, values)] * 2, shots=SHOTS).result()
    dump("sweep-qiskit.json", sampled, cls=RuntimeEncoder)
    check(sampled, "sweep-qiskit.json")
    assert ps.load(sampled[0]).checksum == ps.load(sampled[0].data.meas).checksum


def cirq():
    import cirq
    import sympy

    qubits = cirq.LineQubit.range(5)
    circuit = cirq.Circuit(
        cirq.X.on_each(qubits[:2]),
        cirq.H(qubits[3]),
        cirq.Z(qubits[4]) ** sympy.Symbol("h"),
        cirq.measure_each(*qubits[::-1]),
    )
    results = cirq.Simulator(seed=0).run_sweep(circuit, cirq.Points("h", [0.5, 1.5]), SHOTS)
    (HERE / "cirq-sweep.json").write_text(cirq.to_json(results, indent=None) + "\n")
    check(results, "cirq-sweep.json")


def dimod():
    import dimod

    # More variables than one packed word holds, in the order that a sampler might return them.
    order = np.random.default_rng(0).permutation(35)
    spins = 2 * np.tile(lopsided(), 7)[:, order] - 1
    samples = dimod.SampleSet.from_samples((spins, order.tolist()), "SPIN", 0, sort_labels=False)
    dump("spins-dimod.json", samples.aggregate().to_serializable())
    check(samples.aggregate(), "spins-dimod.json")


def xarray():
    import xarray as xr

    shots = lopsided(2).astype(float)
    shots[0, 0, 4] = np.nan
    data = xr.Dataset(
        {"n": (("site", "h", "shot"), shots.transpose(2, 0, 1)), "density": ("h", [0.5, 0.4])},
        coords={"h": ("h", [0.5, 1.5], {"units": "MHz"}), "site": range(5)},
        attrs={"omega": 2.0},
    )
    encoding = {"n": {"dtype": "int8", "_FillValue": -1}}
    for engine in ("scipy", "netcdf4", "h5netcdf"):
        data.to_netcdf(HERE / f"xarray-{engine}.nc", engine=engine, encoding=encoding)
        check(data, f"xarray-{engine}.nc")
    check(data["n"], "xarray-scipy.nc")


def matlab():
    import hdf5storage

    cells = np.fromiter([lopsided(), np.zeros((0, 0)), lopsided()], object)
    variables = {"snapshots": cells, "h": np.array([0.5, 1, 1.5]), "notes": np.zeros((0, 0))}
    (HERE / "cells.mat").unlink(missing_ok=True)
    hdf5storage.savemat(str(HERE / "cells.mat"), variables, store_python_metadata=False)


def pennylane():
    import pennylane as qml

    @qml.set_shots(300)
    @qml.qnode(qml.device("default.qubit", wires=3, seed=0))
    def shadow():
        """|1⟩|+⟩|−i⟩, so that each basis has a site of its own."""
        qml.X(0)
        qml.H(1)
        qml.RX(np.pi / 2, 2)
        return qml.classical_shadow(wires=range(3), seed=0)

    bits, recipes = shadow()
    np.savez_compressed(HERE / "pennylane.npz", bits=bits, recipes=recipes)
    np.save(HERE / "pennylane.npy", shadow())


def pulser():
    from pulser import MockDevice, Pulse, Register, Sequence
    from pulser.backend import BitStrings
    from pulser_simulation import QutipBackendV2, QutipConfig

    sequence = Sequence(Register({"a": (0, 0), "b": (30, 0), "c": (60, 0)}), MockDevice)
    sequence.declare_channel("local", "rydberg_local", initial_target="a")
    sequence.add(Pulse.ConstantPulse(500, 2 * np.pi, 0, 0), "local")
    config = QutipConfig(observables=[BitStrings(num_shots=SHOTS)])
    results = QutipBackendV2(sequence, config=config).run()
    dump("pulser-counts.json", results.final_bitstrings)
    (HERE / "pulser-results.json").write_text(results.to_abstract_repr() + "\n")
    check(results, "pulser-results.json")
    config = QutipConfig(observables=[BitStrings(num_shots=SHOTS, evaluation_times=[0.1, 1.0])])
    results = QutipBackendV2(sequence, config=config).run()
    (HERE / "times-pulser.json").write_text(results.to_abstract_repr() + "\n")


def braket():
    from braket.ahs import AnalogHamiltonianSimulation, AtomArrangement, DrivingField
    from braket.analog_hamiltonian_simulator.rydberg.rydberg_simulator import RydbergAtomSimulator
    from braket.circuits import Circuit
    from braket.default_simulator import StateVectorSimulator
    from braket.tasks import (
        AnalogHamiltonianSimulationQuantumTaskResult,
        GateModelQuantumTaskResult,
    )
    from braket.timings import TimeSeries

    circuit = Circuit().x(0).x(1).i(2).h(3).i(4).to_ir("OPENQASM")
    result = StateVectorSimulator().run(circuit, SHOTS)
    (HERE / "braket-gates.json").write_text(result.json())
    check(GateModelQuantumTaskResult.from_object(result), "braket-gates.json")

    def constant(value):
        return TimeSeries().put(0, value).put(5e-7, value)

    # A π pulse excites the lone first atom. The other two blockade each other.
    register = AtomArrangement().add((0, 0)).add((4e-5, 0)).add((4e-5, 4e-6))
    drive = DrivingField(constant(2e6 * np.pi), constant(0), constant(0))
    program = AnalogHamiltonianSimulation(register, drive).to_ir()
    result = RydbergAtomSimulator().run(program, shots=SHOTS)
    (HERE / "braket-atoms.json").write_text(result.json())
    check(AnalogHamiltonianSimulationQuantumTaskResult.from_object(result), "braket-atoms.json")


def pytket():
    from collections import Counter

    from pytket import Bit
    from pytket.backends.backendresult import BackendResult
    from pytket.utils.outcomearray import OutcomeArray

    rows, bits = [[1, 1, 0, shot % 2, 0] for shot in range(SHOTS)], [Bit(i) for i in range(5)]
    shots = BackendResult(c_bits=bits, shots=OutcomeArray.from_readouts(rows))
    counts = Counter(OutcomeArray.from_readouts([row]) for row in rows)
    dump("pytket-shots.json", shots.to_dict())
    check(shots, "pytket-shots.json")
    dump("pytket-result.json", BackendResult(c_bits=bits, counts=counts).to_dict())
    dump("pytket-counts.json", {str(key): int(n) for key, n in shots.get_counts().items()})


if __name__ == "__main__":
    for write in (qiskit, cirq, dimod, xarray, matlab, pennylane, pulser, braket, pytket):
        if write.__name__ in sys.argv or len(sys.argv) == 1:
            write()
