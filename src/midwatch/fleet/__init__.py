"""Jobs on other machines. Temporal carries the messages, and a git remote the commits.

    controller                        Temporal                 node
    executor -> relay  -- ticket -->  workflow  -- claim -->   node: has it a free slot?
                       <- progress -            -- keep  -->   hosting -> local executor -> keeper
                       <- result ---

The relay mirrors the node's journal into the job's folder here, byte for byte. So offsets mean
the same on both machines, and whatever reads a journal need not know where its job ran.
"""
