# Runs one operation on a Scid database, without a display.
#
#   tkscid scid.tcl import DATABASE PGN
#   tkscid scid.tcl board DATABASE FEN
#   tkscid scid.tcl header DATABASE OPTION...
#
# A search runs twice, and prints the time and the game count of the second run. Opening the database is not timed.

proc run_operation {operation path args} {
    if {$operation eq "import"} {
        set database [sc_base create SCID4 $path]
        sc_base import $database [lindex $args 0]
    } else {
        set database [sc_base open $path]
        if {$operation eq "board"} {
            sc_game startBoard [lindex $args 0]
            set options {nocache}
        } else {
            set options [list -filter RESET {*}$args]
        }
        foreach run {warm_up timed} {
            set start [clock microseconds]
            sc_filter search $database dbfilter $operation {*}$options
            set elapsed [expr {[clock microseconds] - $start}]
        }
        puts "microseconds: $elapsed"
        puts "games: [sc_filter count $database dbfilter]"
    }
    sc_base close $database
}

if {[catch {run_operation {*}$argv} message]} {
    puts stderr "$message ($::errorCode)"
    exit 1
}
exit
