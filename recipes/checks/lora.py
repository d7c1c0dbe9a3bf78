"""Teach a model to answer in SQL with LoRA, then save the adapter and load it again. Usage: lora.py MODEL"""

import os
import sys
from typing import Any

from datasets import Dataset
from peft import LoraConfig, PeftModel
from transformers import AutoModelForCausalLM, AutoTokenizer
from trl import SFTConfig, SFTTrainer

# Written by a language model for this check.
PAIRS = [
    ("How many parcels are there?", "SELECT COUNT(*) FROM parcels;"),
    ("List the names of all depots.", "SELECT name FROM depots;"),
    ("What is the weight of the heaviest parcel?", "SELECT MAX(weight) FROM parcels;"),
    ("Which vans are red?", "SELECT * FROM vans WHERE colour = 'red';"),
    ("How many depots are there?", "SELECT COUNT(*) FROM depots;"),
    ("List the plates of all vans.", "SELECT plate FROM vans;"),
    ("What is the mean length of a route?", "SELECT AVG(length) FROM routes;"),
    ("Which parcels are late?", "SELECT * FROM parcels WHERE late;"),
]
UNSEEN = "How many vans are there?"
EPOCHS = 5

folder = sys.argv[1]
device = "cuda" if os.environ["DEVICE"] == "gpu" else "cpu"
tokenizer = AutoTokenizer.from_pretrained(folder)


def asking(question: str) -> list[dict[str, str]]:
    return [{"role": "system", "content": "Answer."}, {"role": "user", "content": question}]


def load() -> Any:
    return AutoModelForCausalLM.from_pretrained(folder).float().to(device)


def answer(model: Any) -> str:
    prompt = tokenizer.apply_chat_template(
        asking(UNSEEN), add_generation_prompt=True, return_dict=True, return_tensors="pt"
    )
    tokens = model.generate(**prompt.to(device), max_new_tokens=12, do_sample=False)
    return str(tokenizer.decode(tokens[0, prompt["input_ids"].shape[1] :], skip_special_tokens=True)).strip()


rows = [{"prompt": asking(text), "completion": [{"role": "assistant", "content": sql}]} for text, sql in PAIRS]
trainer = SFTTrainer(
    model=load(),
    processing_class=tokenizer,
    train_dataset=Dataset.from_list(rows),
    peft_config=LoraConfig(r=8, lora_alpha=16, target_modules="all-linear", task_type="CAUSAL_LM"),
    args=SFTConfig(
        output_dir="training",
        num_train_epochs=EPOCHS,
        per_device_train_batch_size=4,
        learning_rate=2e-3,
        logging_strategy="epoch",
        save_strategy="no",
        report_to="none",
        disable_tqdm=True,
        # Not every card has it.
        bf16=False,
        gradient_checkpointing=False,
        use_cpu=device == "cpu",
    ),
)
trainer.train()
if trainer.model.device.type != device:
    sys.exit(f"the training ran on {trainer.model.device.type}, not on {device}")
first, *_, last = (entry["loss"] for entry in trainer.state.log_history if "loss" in entry)
# Written so that NaN fails.
if not last < first / 2:
    sys.exit(f"the loss went from {first:.2f} to {last:.2f}, and should have halved")
trainer.save_model("adapter")

fresh = load()
before = answer(fresh)
after = answer(PeftModel.from_pretrained(fresh, "adapter"))
if after == before or not after.startswith("SELECT"):
    sys.exit(f"the saved adapter does not turn the answer into SQL: {before!r}, then {after!r}")
print(f"on {device}, the loss fell from {first:.2f} to {last:.2f}, and the reloaded adapter answers {after!r}")
