"""The MQTT broker with four connections, under our in-process harness."""
from pathlib import Path

from ..programs import LIBRARIES, Program, words
from ..sources import unpack_source_package
from ..stateful import Stateful, note_stores

OURS = LIBRARIES / "mosquitto"

# Everything of the broker's but its event loop, bridges, persistence, TLS and $SYS tree.
LOGIC = (*words("src/handle_*.c src/send_*.c lib/handle_ping.c lib/handle_pubackcomp.c "
                "lib/handle_pubre[cl].c lib/handle_*suback.c lib/send_disconnect.c "
                "lib/send_mosq.c lib/send_publish.c"),
         *(f"src/{x}.c" for x in words(
             "context control database keepalive loop property_broker read_handle retain security "
             "security_default session_expiry subs topic_tok will_delay")),
         *(f"lib/{x}.c" for x in words("alias_mosq packet_mosq property_mosq util_mosq will_mosq")))
SUPPORT = (*(f"src/{x}.c" for x in words(
               "conf conf_includedir logging memory_public mosquitto net password_mosq plugin "
               "plugin_public signals")),
           *(f"lib/{x}.c" for x in words(
               "memory_mosq misc_mosq net_mosq packet_datatypes strings_mosq time_mosq utf8_mosq "
               "util_topic")))


def mosquitto(folder: Path) -> None:
    unpack_source_package("mosquitto", folder)
    note_stores(folder, "lib/util_mosq.c", r"mosq->state", 0)
    note_stores(folder, "src/database.c", r"(?:msg|tail)->state", 1)


STATEFUL = Stateful(
    Program("mosquitto", (*LOGIC, *SUPPORT, f"{OURS}/harness.c"), OURS / "seeds", mosquitto,
            flags=words('-I. -Iinclude -Isrc -Ilib -Ideps -DWITH_BROKER -DVERSION="0"'),
            library_flags=("-include", f"{OURS}/stand_ins.h"),
            plain_files=(OURS / "world.c", LIBRARIES / "bump_heap.c"),
            metered_files=LOGIC, libraries=("-ldl", "-lm")),
    words("mosquitto.state mosquitto_client_msg.state"))
