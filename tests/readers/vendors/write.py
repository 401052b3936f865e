"""Write the files in this folder with the vendors' own packages.

    pip install qiskit qiskit-ibm-runtime pennylane pulser amazon-braket-sdk pytket
    python write.py

Every state is lopsided, so that a reversed order or a flipped bit shows. Qubits are in
|1⟩|1⟩|0⟩|+⟩|0⟩. Of three atoms, only the first is always excited.
"""

import json
from pathlib import Path

import numpy as np

HERE = Path(__file__).parent
SHOTS = 40


def dump(name, value, **options):
    (HERE / name).write_text(json.dumps(value, **options) + "\n")


def qiskit():
    from qiskit import ClassicalRegister, QuantumCircuit, QuantumRegister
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


def braket():
    from braket.ahs import AnalogHamiltonianSimulation, AtomArrangement, DrivingField
    from braket.analog_hamiltonian_simulator.rydberg.rydberg_simulator import RydbergAtomSimulator
    from braket.circuits import Circuit
    from braket.default_simulator import StateVectorSimulator
    from braket.timings import TimeSeries

    circuit = Circuit().x(0).x(1).i(2).h(3).i(4).to_ir("OPENQASM")
    (HERE / "braket-gates.json").write_text(StateVectorSimulator().run(circuit, SHOTS).json())

    def constant(value):
        return TimeSeries().put(0, value).put(5e-7, value)

    # A π pulse excites the lone first atom. The other two blockade each other.
    register = AtomArrangement().add((0, 0)).add((4e-5, 0)).add((4e-5, 4e-6))
    drive = DrivingField(constant(2e6 * np.pi), constant(0), constant(0))
    program = AnalogHamiltonianSimulation(register, drive).to_ir()
    result = RydbergAtomSimulator().run(program, shots=SHOTS)
    (HERE / "braket-atoms.json").write_text(result.json())


def pytket():
    from collections import Counter

    from pytket import Bit
    from pytket.backends.backendresult import BackendResult
    from pytket.utils.outcomearray import OutcomeArray

    rows, bits = [[1, 1, 0, shot % 2, 0] for shot in range(SHOTS)], [Bit(i) for i in range(5)]
    shots = BackendResult(c_bits=bits, shots=OutcomeArray.from_readouts(rows))
    counts = Counter(OutcomeArray.from_readouts([row]) for row in rows)
    dump("pytket-shots.json", shots.to_dict())
    dump("pytket-result.json", BackendResult(c_bits=bits, counts=counts).to_dict())
    dump("pytket-counts.json", {str(key): int(n) for key, n in shots.get_counts().items()})


if __name__ == "__main__":
    for write in (qiskit, pennylane, pulser, braket, pytket):
        write()
