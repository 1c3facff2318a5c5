import torch
import transformers

from .base import Reference, channels_last


class Decoder(Reference):
    def decode(self, step, prompt):
        """Greedy decoding with the model's own cache: every step's logits, and the tokens."""
        logits, cache, tokens = [], None, prompt
        for _ in range(self.config["new_tokens"]):
            result = step(tokens, cache)
            logits.append(result.logits[:, -1].float())
            cache, tokens = result.past_key_values, logits[-1].argmax(-1, keepdim=True)
        logits = torch.stack(logits, dim=1)
        return {"logits": logits, "tokens": logits.argmax(-1).int()}

    def stages(self, inputs, ours):
        results = self(*self.arguments(inputs))
        tokens = results.pop("tokens")
        return [results, {"tokens": tokens}]

    def fed_before(self, stages, index):
        """Logits follow the reference's tokens, and tokens its logits."""
        return [{"logits": stages[0]["logits"]}] if index else [stages[1]]


class Whisper(Decoder):
    inputs = ("sound",)

    def __init__(self, folder):
        super().__init__(folder)
        special = dict.fromkeys(
            ["pad_token_id", "bos_token_id", "eos_token_id", "decoder_start_token_id"], 0
        )
        with torch.device("meta"):
            model = transformers.WhisperForConditionalGeneration(
                transformers.WhisperConfig(**self.config, **special)
            )
        weights = self.weights()
        self.model = self.load(
            model, weights | {"proj_out.weight": weights["model.decoder.embed_tokens.weight"]}
        )
        seconds = self.config["max_source_positions"] // 50
        self.extractor = transformers.WhisperFeatureExtractor(
            self.config["num_mel_bins"], chunk_length=seconds
        )
        self.prompt = (
            [50258, 50259, 50360, 50364] if self.config["vocab_size"] == 51866 else [1, 2, 3, 4]
        )

    def forward(self, sound):
        mel = self.extractor(sound.numpy(), sampling_rate=16000, return_tensors="pt").input_features
        encoded = self.model.model.encoder(mel)

        def step(tokens, cache):
            return self.model(
                encoder_outputs=encoded, decoder_input_ids=tokens, past_key_values=cache
            )

        decoded = self.decode(step, torch.tensor([self.prompt] * len(sound)))
        return {"mel": channels_last(mel), "encoded": encoded.last_hidden_state, **decoded}


class Widened(torch.nn.Module):
    """A linear layer that keeps BF16 weights and sums in FP32, so that the full network fits."""

    def __init__(self, linear):
        super().__init__()
        self.weight = linear.weight

    def forward(self, x):
        return torch.cat([x @ rows.float().T for rows in self.weight.split(512)], dim=-1)


class Llama(Decoder):
    inputs = ("input_ids",)

    def __init__(self, folder):
        super().__init__(folder)
        rope = {
            key.removeprefix("rope_"): value
            for key, value in self.config.items()
            if key.startswith("rope_")
        }
        rope |= {"rope_type": "llama3", "rope_theta": rope.pop("theta")}
        rope["original_max_position_embeddings"] = int(rope["original_max_position_embeddings"])
        sizes = {key: value for key, value in self.config.items() if not key.startswith("rope_")}
        config = transformers.LlamaConfig(
            **sizes, rope_parameters=rope, max_position_embeddings=131072
        )
        with torch.device("meta"):
            model = transformers.LlamaForCausalLM(config)
        self.model = self.load(model)
        model.model.rotary_emb = type(model.model.rotary_emb)(config)
        model.model.embed_tokens.register_forward_hook(lambda _module, _inputs, rows: rows.float())
        for name, module in list(model.named_modules()):
            if isinstance(module, torch.nn.Linear):
                model.set_submodule(name, Widened(module))

    def forward(self, input_ids):
        return self.decode(
            lambda tokens, cache: self.model(tokens, past_key_values=cache, logits_to_keep=1),
            input_ids,
        )
