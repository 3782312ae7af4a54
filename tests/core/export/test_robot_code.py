"""Exported code gives the controller's answer to every possible reading."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import antlab
from tests.helpers import evolve_population, make_small_config

C_MAIN = """
#include <stdio.h>
#include "brain.h"
int main(void) {
    uint8_t states[BRAIN_SENSORS] = {0};
    for (int sensor = 0; sensor < BRAIN_SENSORS;) {
        printf("%lu\\n", (unsigned long)brain_answer(states));
        for (sensor = 0; sensor < BRAIN_SENSORS && ++states[sensor] == brain_state_counts[sensor]; sensor++) states[sensor] = 0;
    }
    return 0;
}
"""

AVR_MAIN = """
#include <avr/interrupt.h>
#include <avr/pgmspace.h>
#include <avr/sleep.h>
#include "brain.h"
static const uint8_t readings[] PROGMEM = {STATES};
extern uint8_t __heap_start;
static void put(char letter) { while (!(UCSR0A & 1 << UDRE0)) {} UDR0 = letter; }
static void print(uint32_t value) {
    put('=');
    for (int n = 0; n < 8; n++, value <<= 4) put((value >> 28) + (value >> 28 < 10 ? '0' : 'a' - 10));
    put('\\n');
}
static __attribute__((noinline)) uint32_t answer(const uint8_t *states) { return brain_answer(states); }
int main(void) {
    uint8_t states[BRAIN_SENSORS];
    volatile uint8_t *address;
    for (address = &__heap_start; (uint16_t)address < SP - 8; address++) *address = 0xA5;
    UCSR0B = 1 << TXEN0;
    for (uint16_t n = 0; n < sizeof readings; n += BRAIN_SENSORS) {
        memcpy_P(states, readings + n, BRAIN_SENSORS);
        print(answer(states));
    }
    for (address = &__heap_start; *address == 0xA5; address++) {}
    print(address - &__heap_start);  /* the RAM that the stack never reached */
    cli();
    sleep_mode();
}
"""

PYTHON_MAIN = """
import brain
states, sensor = [0] * brain.SENSORS, 0
while sensor < brain.SENSORS:
    print(brain.answer(states))
    sensor = 0
    while sensor < brain.SENSORS:
        states[sensor] = (states[sensor] + 1) % brain._state_counts[sensor]
        if states[sensor]:
            break
        sensor += 1
"""

SMALL_SIGNS = {"task.memory_bits": 0}

CONTROLLER_SOURCES = {
    "signs champion": "signs",
    "paper's champion": "signs-paper",
    "tiling champion": "tiling-3x3",
    **{
        f"tissue {mode}": make_small_config(
            controller__regulation=mode, controller__window=window, controller__lattice=[5, 5, 3]
        )
        | SMALL_SIGNS
        for mode, window in (("binary", 2), ("no-overlap", 5), ("off", 4))
    },
    "top voters": make_small_config("tiling", controller__voters="top"),
    "empty tissue": make_small_config("tiling", controller__decision_share=0),
    "sigmoid tree": make_small_config(
        controller="experts",
        controller__neuron="sigmoid",
        controller__gate="bdt",
        controller__experts=5,
    )
    | SMALL_SIGNS,
    "one threshold network": make_small_config(controller="esp", controller__neuron="threshold")
    | SMALL_SIGNS,
    "rules": make_small_config(controller="rules", controller__rules=70) | SMALL_SIGNS,
    "table": make_small_config(controller="lookup") | {"task.memory_bits": 2},
    "machine of actions": make_small_config(
        "tartarus", "lookup", controller__machine=True, task__memory_bits=1
    ),
    "machine of behaviours": make_small_config("tiling", "lookup", controller__machine=True)
    | {"task.memory_bits": 2},
    "tissue of actions": "cartpole",
}


@pytest.fixture(params=CONTROLLER_SOURCES)
def controller(request):
    source = CONTROLLER_SOURCES[request.param]
    return (
        antlab.load_controller(source) if isinstance(source, str) else evolve_population(source)[0]
    )


def assert_prints_answers(controller, command):
    output = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    assert (
        list(map(int, output.split()))
        == controller.compute_answers(controller.interface.list_all_readings()).tolist()
    )


@pytest.mark.skipif(not all(map(shutil.which, ("avr-gcc", "simavr"))), reason="needs both")
@pytest.mark.parametrize("language", ["c", "c++"])
def test_c_header_gives_same_answers_on_simulated_uno_within_stated_memory(controller, language):
    """The exported controller runs on an Arduino Uno in simavr, in about the RAM that it states.

    The linker limits flash and RAM to the Uno's, less its boot loader and a stack.
    """
    antlab.export(controller, "brain.h")
    readings = np.random.default_rng(0).permutation(controller.interface.list_all_readings())[:250]
    states = ", ".join(map(str, controller.interface.unpack_readings(readings).ravel()))
    Path("main.c").write_text(AVR_MAIN.replace("STATES", states))
    flags = (
        f"-x {language} -mmcu=atmega328p -Os -Wall -Wextra -Wno-type-limits -Werror "
        "-Wl,--defsym=__TEXT_REGION_LENGTH__=32256 -Wl,--defsym=__DATA_REGION_LENGTH__=64"
    )
    subprocess.run(["avr-gcc", *flags.split(), "main.c", "-o", "main.elf"], check=True)
    command = ["simavr", "-m", "atmega328p", "-f", "16000000", "main.elf"]
    process = subprocess.run(command, check=True, capture_output=True, text=True, timeout=300)
    *answers, unused_bytes = (
        int(digits, 16) for digits in re.findall(r"=(\w{8})", process.stdout + process.stderr)
    )
    assert answers == controller.compute_answers(readings).tolist()
    stated_bytes = re.search(
        r"about ([\d,]+) bytes of working", Path("brain.h").read_text("utf-8")
    )[1]
    assert 2048 - unused_bytes <= int(stated_bytes.replace(",", "")) + 150 < 2048


@pytest.mark.skipif(not shutil.which("gcc"), reason="needs gcc")
def test_exported_c_header_is_standalone_c99_and_matches_controller_answers(controller):
    source = antlab.export(controller, "brain.h").read_text("utf-8")
    assert re.findall(r"#include (.*)", source) == ["<stdint.h>"]
    assert not re.search(r"\b(float|double|malloc)\b", source)
    assert re.search(r"Size: [\d,]+ bytes", source)
    Path("main.c").write_text(C_MAIN)
    flags = (
        "-std=c99 -pedantic -Wall -Wextra -Wno-type-limits -Werror -O1 "
        "-fsanitize=address,undefined -fno-sanitize-recover"
    )
    subprocess.run(["gcc", *flags.split(), "main.c", "-o", "main"], check=True)
    assert_prints_answers(controller, ["./main"])


@pytest.mark.slow
@pytest.mark.parametrize(
    "interpreter",
    [sys.executable, pytest.param("micropython", marks=pytest.mark.slow)],
    ids=["cpython", "micropython"],
)
def test_exported_python_module_has_no_imports_and_matches_controller_answers(
    controller, interpreter
):
    if not shutil.which(interpreter):
        pytest.skip("needs micropython")
    assert "import" not in antlab.export(controller, "brain.py").read_text("utf-8")
    Path("main.py").write_text(PYTHON_MAIN)
    assert_prints_answers(controller, [interpreter, "main.py"])


def test_exported_c_header_of_lookup_table_too_large_for_avr_has_error_directive():
    source = antlab.export(
        evolve_population(make_small_config(controller="lookup"))[0], "brain.h"
    ).read_text("utf-8")
    assert '#ifdef __AVR__\n#error "A table of 93,312 bytes' in source


def test_c_export_of_recurrent_controller_is_rejected_and_writes_nothing():
    with pytest.raises(antlab.InputError, match="recurrent controller cannot be exported"):
        antlab.export(evolve_population(make_small_config(controller="recurrent"))[0], "brain.h")
    assert not list(Path().iterdir())
