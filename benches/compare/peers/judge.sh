#!/bin/sh
# The same check and restore with jq, for inotifywait, watchexec and Watchman to run in the workspace.
state=.reversa/state.json
cmp -s $state good.json && exit
if jq -e --slurpfile old good.json '
    def keeps($was): if $was | type == "object"
        then type == "object" and (. as $now | all($was | keys[]; . as $key | $now | has($key) and (.[$key] | keeps($was[$key]))))
        else true end;
    def position: .phase as $phase | [null, "reconhecimento", "escavacao", "interpretacao", "geracao", "revisao"] | index([$phase]);
    $old[0] as $old | keeps($old) and (position - ($old | position) | IN(0, 1)) and ($old.completed - .completed == [])
' $state > /dev/null; then
    cp $state good.json
else
    cp $state rejected.json
    cp good.json $state
fi
