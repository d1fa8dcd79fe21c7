# fish completion for tacho. The program itself knows the candidates: see tacho-complete(1).

function __tacho_candidates
    set -l words (commandline -opc)
    set -l typed (commandline -ct)
    set -a words (string unescape -- "$typed"; or echo $typed)
    set -l program (string replace -r '^~/' "$HOME/" -- $words[1])
    set -l lines ($program complete -- $words[2..-1] 2>/dev/null)
    set -q lines[1]; or return
    echo $lines[1] | read -l kind number
    string join \n -- $lines[2..-1]

    switch $kind
        case files folders
            set -l kept (string sub -l $number -- "$typed")
            set -l path (string sub -s (math $number + 1) -- "$typed")
            if test $kind = files
                printf '%s\n' "$kept"(__fish_complete_path "$path")
            else
                printf '%s\n' "$kept"(__fish_complete_directories "$path")
            end
        case program
            set -e words[-1]
            complete -C (string join ' ' -- (string escape -- $words[(math $number + 1)..]) "$typed")
    end
end

complete -c tacho -f -a '(__tacho_candidates)'
