from support.peers.acp import peer

PEER = peer("opencode", meters=True)
