"""Jobs on other machines. Temporal carries the word, and a git remote carries the code.

    controller                        Temporal                 node
    executor -> relay  -- ticket -->  workflow  -- claim -->   node: has it a free slot?
                       <- glimpse --            -- keep  -->   hosting -> local executor -> keeper
                       <- handback -

The relay mirrors the node's journal into the job's folder here, byte for byte. So offsets mean
the same on both machines, and whatever reads a journal need not know where its job ran.
"""
